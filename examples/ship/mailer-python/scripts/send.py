"""Mail each lead once."""
import argparse
import csv
import os
import smtplib
import ssl
from datetime import date
from pathlib import Path


def lines(path: str) -> list[str]:
    return Path(path).read_text().lower().split() if Path(path).exists() else []


def record(lead: str, status: str) -> None:
    with open("sent.csv", "a") as log:
        log.write(f"{lead},{status},{date.today()}\n")


def deliver(lead: str) -> None:
    with smtplib.SMTP(os.environ["SMTP_HOST"], 587, timeout=3) as server:
        server.starttls(context=ssl.create_default_context())
        server.login(os.environ["SMTP_USER"], os.environ["SMTP_PASSWORD"])
        server.sendmail(os.environ["SMTP_USER"], [lead], "Subject: Hello\r\n\r\nA short note.")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--leads", required=True)
    parser.add_argument("--cap", type=int, default=50)
    parser.add_argument("--live", action="store_true")
    options = parser.parse_args()
    blacklist = lines("blacklist.txt")
    latest = {row[0]: row for row in csv.reader(lines("sent.csv"))}
    # A pending lead may have got its mail, so it counts as done.
    history = [row for row in latest.values() if row[1] != "failed"]
    done = {row[0] for row in history}
    today = sum(row[2] == str(date.today()) for row in history)
    for lead in lines(options.leads)[1:]:
        if lead in blacklist:
            continue
        if lead in done:
            continue
        if today >= options.cap:
            break
        if not options.live:
            print("would mail", lead)
            continue
        record(lead, "pending")
        done.add(lead)
        today += 1
        try:
            deliver(lead)
        except (smtplib.SMTPRecipientsRefused, smtplib.SMTPResponseException):
            record(lead, "failed")
        except OSError as error:
            print("left pending:", lead, error)
        else:
            record(lead, "sent")


main()
