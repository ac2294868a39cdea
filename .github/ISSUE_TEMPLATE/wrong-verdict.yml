name: Wrong verdict
description: statecheck said ready too early, failed a healthy resource, or kept waiting for one that was ready.
title: "Wrong verdict: "
body:
  - type: markdown
    attributes:
      value: |
        [When the verdict is wrong](../blob/HEAD/docs/when-the-verdict-is-wrong.md) shows how to record a trace, replay it,
        and patch the rule so that you need not wait for a release.

        **Resource names stay in a trace.** Tokens, request headers and bodies are left out, and the ids of subscriptions,
        tenants and principals are replaced. Read the file before you attach it.
  - type: textarea
    id: trace
    attributes:
      label: Trace
      description: >-
        Run the wait with `--trace trace.jsonl`, or give the action its `trace` input. Zip the file and drop it here.
        If you have no trace, paste the command and what it printed. Those do have your subscription's id.
    validations:
      required: true
  - type: input
    id: version
    attributes:
      label: Version
      description: What `statecheck --version` prints.
    validations:
      required: true
  - type: textarea
    id: expected
    attributes:
      label: What you expected
      description: Which verdict was right, and how you could tell, such as from the portal or from the next step's error.
    validations:
      required: true
  - type: textarea
    id: happened
    attributes:
      label: What happened
      description: The exit code and statecheck's closing lines. Remove any id that you do not want to publish.
    validations:
      required: true
