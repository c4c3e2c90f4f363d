apiVersion: v2
name: web
description: A small web app.
version: 1.0.0
appVersion: "1.0"
