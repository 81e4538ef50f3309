jobs: {a: {steps: [{uses: acme/ship@v1}]}}
