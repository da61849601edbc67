-- zlisp in Neovim 0.7 or later. Copy this file to ~/.config/nvim/plugin/zlisp.lua.

local client

vim.api.nvim_create_autocmd({ "BufRead", "BufNewFile" }, {
  pattern = "*.zl",
  callback = function()
    vim.bo.filetype = "zlisp"
    -- Clojure's colours suit these brackets and keywords.
    vim.bo.syntax = "clojure"
    vim.bo.lisp = true
    vim.bo.expandtab = true
    vim.bo.commentstring = "; %s"
    vim.bo.omnifunc = "v:lua.vim.lsp.omnifunc"

    local config = { name = "zlisp", cmd = { "zlisp", "lsp" } }
    if vim.lsp.start then
      vim.lsp.start(config)
    else
      client = client or vim.lsp.start_client(config)
      vim.lsp.buf_attach_client(0, client)
    end
  end,
})
