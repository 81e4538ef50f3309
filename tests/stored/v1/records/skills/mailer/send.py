import smtplib
for lead in open('leads.txt'):
    smtplib.SMTP('mail.example.com').sendmail('me@example.com', lead, 'Hello')
