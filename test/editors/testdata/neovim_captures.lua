-- Reads the lens on captured calls, hovers on the rule that refuses one, and widens that rule.

local user = dofile(vim.fs.dirname(debug.getinfo(1, "S").source:sub(2)) .. "/steps.lua")
local await, go_to, run, act, lenses = user.await, user.go_to, user.run, user.act, user.lenses

local function capture(line)
  vim.fn.mkdir(".cloakpipe/captures", "p")
  vim.fn.writefile({ vim.json.encode(line) }, ".cloakpipe/captures/run.jsonl", "a")
end

local function capture_call(number, amount)
  capture({ call = number, time = "2026-01-01T00:00:00Z", name = "pay", arguments = { amount = amount } })
end

local function await_lens(title)
  await(title, function() return lenses() == title end)
end

local function steps()
  local name = "pay.cloakpipe.yaml"
  vim.fn.writefile({ "release: r", "version: v", "tools:", "  pay:", "    args:", "      amount: { type: integer, max: 100 } # in euros" }, name)
  capture({ capture = 1, server = "bank" })
  capture_call(1, 40)
  vim.cmd.edit(name)
  await("the server", function() return #vim.lsp.get_clients({ bufnr = 0, name = "cloakpipe" }) == 1 end)
  vim.lsp.codelens.enable(true)
  await_lens("1 of 1 captured call passes")
  capture_call(2, 250)
  await_lens("1 of 2 captured calls pass")

  go_to("max:")
  vim.lsp.buf.hover()
  await("the hover", function() return vim.b.lsp_floating_preview ~= nil end)
  local shown = table.concat(vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview), 0, -1, true), "\n")
  assert(shown:find("`250` in 1 call", 1, true), shown)

  act('Widen "amount" to take 250: set max to 250')
  await_lens("2 of 2 captured calls pass")
  assert(vim.fn.getline(6) == "      amount: { type: integer, max: 250 } # in euros", vim.fn.getline(6))
  vim.cmd.write()
  run("cloakpipe", "infer", "--diff", name)

  go_to("250")
  vim.api.nvim_feedkeys("r1", "tx", false)
  await_lens("1 of 2 captured calls pass")
end

user.finish(steps)
