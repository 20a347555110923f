name: release
jobs:
  - name: main
    steps:
      - name: build
        task: {type: model_method, modelType: command/shell, modelName: m, methodName: execute, inputs: {run: 'echo build >> calls; echo v7'}}
      - name: push
        dependsOn: [{step: build}]
        forEach: {item: z, in: [eu, us]}
        task: {type: model_method, modelType: command/shell, modelName: m, methodName: execute, inputs: {run: 'echo push-${{ self.z }} >> calls; test ${{ self.z }} = eu -o -e mended'}}
      - name: tell
        dependsOn: [{step: push}]
        task: {type: model_method, modelType: command/shell, modelName: m, methodName: execute, inputs: {run: 'echo ${{ steps.build.outputs.stdout }} ${{ inputs.token }} >> calls'}}
