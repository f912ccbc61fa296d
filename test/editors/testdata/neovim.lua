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

-- Each diagnostic of a buffer, as its code and its line with the range in «».
local function await_underlined(want, buffer)
  await("underlined", function()
    return table.concat(vim.tbl_map(function(d)
      local line = vim.api.nvim_buf_get_lines(d.bufnr, d.lnum, d.lnum + 1, true)[1]
      return d.code .. " " .. vim.trim(line:sub(1, d.col) .. "«" .. line:sub(d.col + 1, d.end_col) .. "»" .. line:sub(d.end_col + 1))
    end, vim.diagnostic.get(buffer or 0)), "\n")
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

local ok, failure = xpcall(diagnostics, debug.traceback)
io.stdout:write(ok and "all steps passed\n" or failure .. "\n")
vim.cmd(ok and "qall!" or "cquit!")
