-- Edits a committed manifest, reads the lens, and has the tests of a tool written.

local user = dofile(vim.fs.dirname(debug.getinfo(1, "S").source:sub(2)) .. "/steps.lua")
local await, go_to, run, act, lenses = user.await, user.go_to, user.run, user.act, user.lenses

local function commit()
  run("git", "add", ".")
  run("git", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-qm", "a change")
end

local function marks(buffer)
  return #vim.tbl_filter(function(d) return d.code == "untested" end, vim.diagnostic.get(buffer))
end

local function steps()
  run("git", "init", "-q")
  commit()
  vim.cmd.edit("cloakpipe.manifest.yaml")
  local manifest = vim.api.nvim_get_current_buf()
  await("the server", function() return #vim.lsp.get_clients({ bufnr = 0, name = "cloakpipe" }) == 1 end)
  vim.lsp.codelens.enable(true)
  go_to("> 100")
  vim.api.nvim_feedkeys("wr2", "tx", false)
  await("the lens", function() return lenses():find("wider: require_approval → allow", 1, true) ~= nil end)
  vim.cmd.write()
  commit()
  -- After an edit, Neovim 0.12 ignores the server's requests to refresh lenses.
  await("no lens after a commit", function()
    local answer = vim.lsp.get_clients({ name = "cloakpipe" })[1]:request_sync("textDocument/codeLens", { textDocument = vim.lsp.util.make_text_document_params() }, 5000)
    return answer ~= nil and vim.deep_equal(answer.result, {})
  end)

  go_to("issue_refund:")
  act("Mark what no test covers")
  await("marks", function() return marks(manifest) > 0 end)
  local before = marks(manifest)
  local told = ""
  vim.lsp.handlers["window/showMessage"] = function(_, shown) told = shown.message end
  act("Add tests for this tool")
  await("word of where the tests are", function() return told:find("^Added %d+ tests to cloakpipe%.tests%.yaml%.") ~= nil end)
  await("the tests", function() return vim.fn.expand("%:t") == "cloakpipe.tests.yaml" end)
  await("fewer marks", function()
    vim.cmd.buffer(manifest)
    return marks(manifest) < before
  end)
  vim.cmd.wall()
  local report = run("cloakpipe", "test", "--coverage")
  assert(not report:find("issue_refund", 1, true), report)
  run("cloakpipe", "fmt", "--check", "cloakpipe.tests.yaml")
  print(table.concat(vim.fn.readfile("cloakpipe.tests.yaml"), "\n"))
end

user.finish(steps)
