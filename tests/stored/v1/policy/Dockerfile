FROM registry.example.com/acme/base:1
