name: verify
inputs:
  file: {type: string, required: true}
jobs:
  - name: main
    steps:
      - name: digest
        task:
          type: model_method
          modelType: example/checksum
          modelName: artifact
          methodName: compute
          inputs:
            path: ${{ inputs.file }}
      - name: not-empty
        dependsOn: [{step: digest, condition: {type: succeeded}}]
        task:
          type: assert
          expr: steps.digest.outputs.size > 0
          message: ${{ inputs.file }} is empty
