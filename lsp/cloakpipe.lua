-- With this repository on the runtimepath, set-up is vim.lsp.enable("cloakpipe").
---@type vim.lsp.Config
return {
  cmd = { "cloakpipe", "lsp" },
  filetypes = { "yaml", "json", "cedar", "toml" },
  root_dir = function(buffer, on_dir)
    local path = vim.api.nvim_buf_get_name(buffer)
    local head = table.concat(vim.api.nvim_buf_get_lines(buffer, 0, 10, false), "\n")
    -- The server has the last word on which files are ours. This only keeps it from starting for every YAML file.
    local name = vim.fs.basename(path)
    if name == "manifest.toml" or name:find("cloakpipe", 1, true) or head:find("cloakpipe", 1, true) or vim.bo[buffer].filetype == "cedar" then
      on_dir(vim.fs.root(buffer, ".git") or vim.fs.root(buffer, function(other)
        return other:find("cloakpipe%.[%a.]+$") ~= nil
      end) or vim.fs.dirname(path))
    end
  end,
  -- Pushed diagnostics reach a policy that is not open, and are withdrawn from it too.
  capabilities = { textDocument = { diagnostic = vim.NIL } },
}
