apiVersion: cloakpipe.co/v1alpha1
kind: ToolContract
metadata: { name: crm-tools }
spec:
  tools:
    crm.patch:
      sideEffect: true
      requiresApproval: true
      arguments:
        tenant: { bindTo: task.tenant }
        record: { bindTo: task.record }
        patch:
          type: object
          minProperties: 1
          additionalProperties: false
          properties:
            stage: { enum: [qualified, review] }
            note: { type: string, maxLength: 280 }
      required: [tenant, record, patch]
