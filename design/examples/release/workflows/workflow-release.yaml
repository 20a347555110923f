name: release
description: Two steps, in two jobs, fail until the file mirror-is-up exists.
inputs:
  version: {type: string, default: "2.4"}
jobs:
  - name: build
    steps:
      - name: compile
        task:
          type: model_method
          modelType: command/shell
          modelName: compile
          methodName: execute
          inputs:
            run: echo app-${{ inputs.version }}.tar.gz

  - name: packages
    dependsOn: [{job: build, condition: {type: succeeded}}]
    steps:
      - name: upload
        task:
          type: model_method
          modelType: command/shell
          modelName: upload
          methodName: execute
          inputs:
            run: |
              test -e mirror-is-up || { echo "the mirror is down" >&2; exit 1; }
              echo uploaded ${{ steps.compile.outputs.stdout }}
      - name: announce
        dependsOn: [{step: upload, condition: {type: succeeded}}]
        task:
          type: model_method
          modelType: command/shell
          modelName: announce
          methodName: execute
          inputs:
            run: echo version ${{ inputs.version }} is out

  - name: site
    dependsOn: [{job: build, condition: {type: succeeded}}]
    steps:
      - name: render
        task:
          type: model_method
          modelType: command/shell
          modelName: render
          methodName: execute
          inputs:
            run: echo rendered 12 pages
      - name: publish
        dependsOn: [{step: render, condition: {type: succeeded}}]
        task:
          type: model_method
          modelType: command/shell
          modelName: publish
          methodName: execute
          inputs:
            run: |
              test -e mirror-is-up || { echo "the mirror is down" >&2; exit 1; }
              echo published
