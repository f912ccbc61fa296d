apiVersion: cloakpipe.co/v1alpha1
kind: AgentRelease
metadata: { agent: crm-agent, version: "7" }
spec:
  tools: [{ ref: "tool:crm.patch@1" }]
  policies: [{ ref: "policy:tool-contract/crm-tools@sha256:27dfd9d14c9344b6c4364a22a159276f0aa4af6b3adc4b4e995828437cac9a2b" }]
