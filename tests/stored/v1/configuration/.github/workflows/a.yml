jobs: {a: {steps: [{uses: acme/ship@v1}, {uses: acme/test@v1}]}}
