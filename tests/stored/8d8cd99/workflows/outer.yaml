name: outer
jobs:
  - name: main
    steps:
      - {name: call, task: {type: workflow, workflowIdOrName: inner}}
