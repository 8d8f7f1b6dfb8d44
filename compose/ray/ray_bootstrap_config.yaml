# Without this file in HOME, the head asks cloud metadata services which provider it runs on.
provider:
  type: local
