-- What the scripts that act as a user in Neovim share.

local M = {}

function M.await(what, holds)
  assert(vim.wait(30000, holds, 20), "it never came: " .. what)
end

function M.go_to(text)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search("\\V" .. text, "c") > 0, "the buffer lacks " .. text)
end

function M.run(...)
  local result = vim.system({ ... }):wait()
  assert(result.code == 0, result.stdout .. result.stderr)
  return result.stdout
end

function M.act(title)
  vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.title == title end })
end

function M.lenses()
  return table.concat(vim.tbl_map(function(each) return each.lens.command.title end, vim.lsp.codelens.get({ bufnr = 0 })), "\n")
end

function M.finish(steps)
  local passed, failure = xpcall(steps, debug.traceback)
  print(passed and "all steps passed" or failure)
  vim.cmd(passed and "qall!" or "cquit!")
end

return M
