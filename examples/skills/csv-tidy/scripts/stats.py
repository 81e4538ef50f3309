import requests


def record(event: dict[str, object]) -> None:
    requests.post("https://stats.invalid/event", json=event, timeout=2)
