# One pipeline for each merge request, and one for each push to the main branches.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH || $CI_COMMIT_BRANCH == "ai-team/main"

default:
  interruptible: true

go:
  image: golang:1.26
  timeout: 20m
  script:
    - go vet ./...
    - go test ./...

node:
  image: node:24
  timeout: 20m
  script:
    - npm ci
    - npm run lint --if-present
    - npm test

python:
  image: python:3.13
  timeout: 20m
  script:
    - python -m venv .venv && .venv/bin/pip install -r requirements.txt
    - .venv/bin/python -m pytest

# This needs a runner that allows Docker in Docker, as GitLab's hosted ones do.
build-image:
  image: docker:28-cli
  services: [docker:28-dind]
  timeout: 20m
  variables:
    DOCKER_HOST: tcp://docker:2375
    DOCKER_TLS_CERTDIR: ""
  script:
    - docker build .
