package shop

import "example.com/acme/widget"
