release: everything
version: "1"
tools:
  test_simple_text: {}
  test_tool_with_progress: { effect: write }
  test_sampling: { effect: write, args: { prompt: { type: string, required: true } } }
  test_input_required_result_sampling: { effect: write }
resources: [{ const: "test://static-text" }]
prompts: { test_simple_prompt: {} }
