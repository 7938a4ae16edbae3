# For .gitlab-ci.yml. It expects the wheel that `make wheel` wrote in third_party/, and a job named
# `build` that keeps build/libkernels.a as an artifact.
scratch:
  stage: test
  image: python:3-slim
  needs: [build]
  script:
    - pip install third_party/scratchlint-*.whl
    - scratchlint gate build/libkernels.a --against kernels.baseline --format html > scratch.html || true
    - scratchlint gate build/libkernels.a --against kernels.baseline --format gitlab > scratch.json || true
    - scratchlint gate build/libkernels.a --against kernels.baseline
    - scratchlint lint build/libkernels.a
  artifacts:
    when: always
    expose_as: Scratch report
    paths: [scratch.html]
    reports:
      codequality: scratch.json
