type: "@example/issuer"
typeVersion: 2027.01.01.1
id: 3f0c5a1e-8b57-4d0a-9c66-2a7e1d94b0c3
name: issuer
version: 1
globalArguments:
  apiToken: ${{ vault.get(ops, api-token) }}
