FROM node:latest
COPY . .
RUN npm ci
