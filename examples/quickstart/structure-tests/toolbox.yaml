schemaVersion: 2.0.0

commandTests:
  - name: greets
    command: greet
    args: [CI]
    expectedOutput: ['Hello, CI']

fileExistenceTests:
  - name: has a shell, as a job image must
    path: /bin/sh
    shouldExist: true

metadataTest:
  user: '1001'
