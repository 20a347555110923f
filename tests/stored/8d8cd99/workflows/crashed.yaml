name: crashed
jobs:
  - name: main
    steps:
      - name: first
        task: {type: model_method, modelType: command/shell, modelName: m, methodName: execute, inputs: {run: 'echo first >> calls'}}
      - name: second
        dependsOn: [{step: first}]
        task: {type: model_method, modelType: command/shell, modelName: m, methodName: execute, inputs: {run: 'echo second >> calls; test -e mended || kill -9 $PPID'}}
