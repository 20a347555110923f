name: inner
jobs:
  - name: main
    steps:
      - {name: ok, task: {type: manual_approval, prompt: Ship?}}
      - name: ship
        dependsOn: [{step: ok}]
        task: {type: model_method, modelType: command/shell, modelName: m, methodName: execute, inputs: {run: 'echo ship >> calls'}}
