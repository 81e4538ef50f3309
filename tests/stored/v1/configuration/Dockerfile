FROM registry.example.com/acme/base:1 AS build
FROM images.example.com/run:1
USER app
