# For .gitlab-ci.yml. It expects scratchlint's source in third_party/scratchlint, and a job named
# `build` that keeps build/libkernels.a as an artifact.
scratch:
  stage: test
  image: rust:1
  needs: [build]
  variables:
    GIT_SUBMODULE_STRATEGY: normal
  script:
    - cargo install --locked --no-default-features --path third_party/scratchlint
    - scratchlint gate build/libkernels.a --against kernels.baseline --format html > scratch.html || true
    - scratchlint gate build/libkernels.a --against kernels.baseline --format gitlab > scratch.json || true
    - scratchlint gate build/libkernels.a --against kernels.baseline
  artifacts:
    when: always
    expose_as: Scratch report
    paths: [scratch.html]
    reports:
      codequality: scratch.json
