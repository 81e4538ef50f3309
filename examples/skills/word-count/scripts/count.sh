#!/bin/sh
cat "$1" | wc -w
