-- Types into the example as a user would. It sets nothing up: vim.lsp.enable has been called, and that is all.

local function type_keys(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), "tx", false)
end

local function go_to(text)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search("\\V" .. vim.fn.escape(text, "\\"), "c") > 0, "the buffer lacks " .. text)
end

local function await(what, read, want)
  if not vim.wait(20000, function() return read() == want end, 10) then
    error(("%s: got %s, want %s"):format(what, vim.inspect(read()), vim.inspect(want)), 2)
  end
end

-- Each error and warning of a buffer, as its code and its line with the range in «».
local function await_underlined(want, buffer)
  await("underlined", function()
    return table.concat(vim.tbl_map(function(d)
      local line = vim.api.nvim_buf_get_lines(d.bufnr, d.lnum, d.lnum + 1, true)[1]
      return d.code .. " " .. vim.trim(line:sub(1, d.col) .. "«" .. line:sub(d.col + 1, d.end_col) .. "»" .. line:sub(d.end_col + 1))
    end, vim.diagnostic.get(buffer or 0, { severity = { min = vim.diagnostic.severity.WARN } })), "\n")
  end, want)
end

local function open(path)
  vim.cmd.edit(path)
  await("clients", function() return #vim.lsp.get_clients({ bufnr = 0, name = "cloakpipe" }) end, 1)
  return vim.api.nvim_get_current_buf()
end

local function slip(at, keys, want)
  go_to(at)
  type_keys(keys)
  await_underlined(want)
  type_keys("u")
  await_underlined("")
end

local function diagnostics()
  local manifest = open("cloakpipe.manifest.yaml")
  slip([[com$"]], "ié😀[z-a]<Esc>",
    [[pattern-syntax to:   { type: string, one_of_context: ["ticket.customer_email"], or_pattern: "@ourcompany\\.é😀[«z-a»]com$", required: true }]])
  slip("sha256(", "cwmd5<Esc>", [[template-syntax idempotency_key: "{ticket_id}:{«md5»(body)}"]])
  slip("> 100", "r=", [[condition-syntax when: "amount «=» 100"]])

  open("policies/support.cedar")
  slip(">= 10", "2x", "policy-syntax when { context.counters.issue_refund_1h  «10» };")
  vim.cmd.buffer(manifest)
end

local function await_line(want)
  await("the line", function() return vim.trim(vim.api.nvim_get_current_line()) end, want)
end

-- Types keys, and takes an item from Neovim's own menu. Insert mode lasts only as long as its keys, so a timer picks.
local function complete(keys, word)
  local timer = assert(vim.uv.new_timer())
  local deadline = vim.uv.now() + 20000
  timer:start(10, 10, vim.schedule_wrap(function()
    local index = vim.iter(ipairs(vim.fn.complete_info({ "items" }).items)):find(function(_, item) return item.abbr == word end)
    if not timer:is_closing() and (index or vim.uv.now() > deadline) then
      timer:close()
      vim.api.nvim_input(("<C-n>"):rep(index or 0) .. "<C-y><Esc><Esc>")
    end
  end))
  vim.api.nvim_feedkeys(vim.keycode(keys .. "<Cmd>lua vim.lsp.completion.get()<CR>"), "tx!", false)
end

local function completion()
  vim.o.completeopt = "menuone,noselect"
  vim.lsp.completion.enable(true, vim.lsp.get_clients({ name = "cloakpipe" })[1].id, 0)
  go_to("{sha256(")
  complete("i{}:<Left><Left>", "to")
  await_line([[idempotency_key: "{ticket_id}:{to}:{sha256(body)}"]])

  vim.api.nvim_buf_set_lines(0, 4, 4, true, { "  " })
  vim.fn.cursor(5, 1)
  complete("A", "tool…")
  await("the snippet", function() return table.concat(vim.api.nvim_buf_get_lines(0, 4, 8, true), "\n") end,
    "  tool_name:\n    args:\n      name: { type: string, max_len: 200, required: true }\n    effect: read")
  type_keys("<Esc>")
  vim.snippet.stop()
  await_underlined("")
end

local function quick_fix()
  go_to("unt > 100")
  type_keys("x")
  await_underlined([[undeclared-argument when: "«amont» > 100"]])
  vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.title == [[Change to "amount"]] end })
  await_line([[when: "amount > 100"]])
  await_underlined("")
end

local function rename()
  go_to("amount: {")
  vim.lsp.buf.rename("cents")
  await_line("cents: { type: integer, min: 0, max: 500, required: true }")
  vim.cmd("silent wall")
  assert(table.concat(vim.fn.readfile("policies/support.cedar")):find("resource.args.cents > 300", 1, true), "the policy is as it was")
  go_to([[when: "cents > 100"]])
end

local function warnings_and_tests()
  vim.fn.writefile({ "tests:", "  - { name: a, tool: read_ticket, expect: allow }" }, "cloakpipe.tests.yaml")
  go_to([[$", required: true }]])
  type_keys("x")
  await_underlined([[or-pattern-unanchored to:   { type: string, one_of_context: ["ticket.customer_email"], or_pattern: "«@ourcompany\\.com»", required: true }]])
  vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.title:find("Ignore") end })
  await_underlined("")
  open("cloakpipe.tests.yaml")
  await_underlined("test-failed - { name: a, tool: read_ticket, expect: «allow» }")
end

local function plugin()
  vim.fn.mkdir("other")
  vim.fn.writefile({ "packages = [" }, "other/manifest.toml")
  local other = open("other/manifest.toml")
  open("plugin/manifest.toml")
  go_to("integrity")
  type_keys("ddGp")
  await_underlined([[plugin-integrity-position «integrity»   = "local_dev"]])
  vim.lsp.buf.code_action({ apply = true, context = { only = { "source.fixAll" } } })
  await_underlined("")
  go_to("integrity")
  assert(vim.fn.search("^\\[schemas", "nW") > 0, "it is still below the header")
  await_underlined("", other)
end

local function shared_rules()
  local function write_agent(name)
    vim.fn.mkdir(name)
    vim.fn.writefile({ "release: " .. name, "version: v", "include: [../common.cloakpipe.rules.yaml]", "tools:", "  t:", "    args:", "      a: { use: ticket }" },
      name .. "/cloakpipe.manifest.yaml")
  end
  vim.fn.writefile({ "rules:", "  ticket: { pattern: 'T-[0-9]+' }" }, "common.cloakpipe.rules.yaml")
  write_agent("first")
  write_agent("second")
  -- A new server finds the files, as it would after a checkout.
  vim.fn.mkdir(".git")
  vim.cmd("silent wall | silent %bwipeout")
  vim.iter(vim.lsp.get_clients()):each(function(client) client:stop() end)
  await("clients", function() return #vim.lsp.get_clients() end, 0)

  local manifest = open("first/cloakpipe.manifest.yaml")
  go_to("ticket }")
  vim.lsp.buf.definition()
  await_line("ticket: { pattern: 'T-[0-9]+' }")
  assert(vim.bo.filetype == "yaml", "a rules file has the file type " .. vim.bo.filetype)
  open("common.cloakpipe.rules.yaml")
  slip("attern", "x", "unknown-key ticket: { «pttern»: 'T-[0-9]+' }")

  go_to("ticket")
  type_keys("x")
  await_underlined("unknown-rule a: { use: «ticket» }", manifest)
  type_keys("u")
  await_underlined("", manifest)

  go_to("ticket")
  vim.lsp.buf.rename("case_id")
  await_line("case_id: { pattern: 'T-[0-9]+' }")
  vim.cmd("silent wall")
  assert(vim.fn.readfile("second/cloakpipe.manifest.yaml")[7] == "      a: { use: case_id }", "the closed manifest is as it was")
  await_underlined("", manifest)
end

local function checkout()
  local function git(...)
    local result = vim.system({ "git", "-c", "user.name=test", "-c", "user.email=test@example.com", ... }):wait()
    assert(result.code == 0, result.stderr)
  end
  local function await_codes(path, want)
    await(path, function()
      local buffer = vim.fn.bufnr(vim.fn.fnamemodify(path, ":p"))
      assert(not vim.api.nvim_buf_is_loaded(buffer), path .. " is open")
      return table.concat(vim.tbl_map(function(d) return d.code end, buffer > 0 and vim.diagnostic.get(buffer) or {}), " ")
    end, want)
  end
  local head = { "release: r", "version: v" }
  vim.fn.mkdir("branches/closed", "p")
  vim.cmd("silent %bwipeout | cd branches")
  git("init", "--initial-branch=sound")
  vim.fn.writefile({ head[1], head[2], "policy: rules.txt" }, "cloakpipe.manifest.yaml")
  vim.fn.writefile({ "permit (principal, action, resource);" }, "rules.txt")
  vim.fn.writefile(head, "closed/cloakpipe.manifest.yaml")
  git("add", ".")
  git("commit", "--message=sound")
  git("checkout", "-b", "broken")
  git("rm", "rules.txt")
  vim.fn.mkdir("new")
  vim.fn.writefile({ head[1] }, "new/cloakpipe.manifest.yaml")
  vim.fn.writefile({ "stray: 1" }, "closed/cloakpipe.manifest.yaml", "a")
  git("add", ".")
  git("commit", "--message=broken")

  open("cloakpipe.manifest.yaml")
  for _, branch in ipairs({ "broken", "sound", "broken" }) do
    local is_broken = branch == "broken"
    git("checkout", branch)
    await_underlined(is_broken and "policy-unreadable policy: «rules.txt»" or "")
    await_codes("closed/cloakpipe.manifest.yaml", is_broken and "unknown-key" or "")
    await_codes("new/cloakpipe.manifest.yaml", is_broken and "missing-key" or "")
  end
end

local ok, failure = xpcall(function()
  diagnostics()
  completion()
  quick_fix()
  rename()
  warnings_and_tests()
  plugin()
  shared_rules()
  checkout()
end, debug.traceback)
io.stdout:write(ok and "all steps passed\n" or failure .. "\n")
vim.cmd(ok and "qall!" or "cquit!")
