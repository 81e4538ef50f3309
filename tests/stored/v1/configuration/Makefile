deploy:
	terraform apply
