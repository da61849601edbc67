-- Drives `zlisp lsp` through Neovim's own client, set up as the manual says, in a copy of story/.

local function check(actual, expected, what)
  assert(vim.deep_equal(actual, expected), what .. ": " .. vim.inspect(actual))
end

local function contains(text, part)
  assert(text:find(part, 1, true), "no " .. part .. " in " .. text)
end

local function eventually(what, test)
  assert(vim.wait(120000, test, 20), "waited in vain for " .. what)
end

local function open(path)
  vim.cmd("edit " .. vim.fn.fnameescape(path))
  eventually("the server", function()
    local _, client = next(vim.lsp.get_clients and vim.lsp.get_clients({ bufnr = 0 }) or vim.lsp.buf_get_clients(0))
    return client and client.initialized
  end)
end

local function go_to(text)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search("\\V" .. text, "c") > 0, "no " .. text)
end

local function ask(method, more)
  local params = vim.tbl_extend("force", vim.lsp.util.make_position_params(0, "utf-16"), more or {})
  local _, answer = next(vim.lsp.buf_request_sync(0, "textDocument/" .. method, params, 120000))
  return answer.result, answer.error or answer.err
end

local function text()
  return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n")
end

local function field(list, name)
  return vim.tbl_map(function(item) return item[name] end, list)
end

local function offers_after(typed)
  vim.fn.append("$", typed .. " ")
  vim.fn.cursor(vim.fn.line("$"), #typed + 1)
  local offers = {}
  for _, item in ipairs(ask("completion")) do
    offers[item.label] = item.detail
  end
  vim.cmd("$delete")
  return offers
end

local function test()
  vim.o.hidden = true
  open("main.zl")

  -- This line has characters of two and of four bytes before the names.
  go_to("doubled total")
  local hover = ask("hover").contents.value
  contains(hover, "(doubled n)")
  contains(hover, "function in main, giving `int`")
  contains(hover, "Twice `n`.")
  go_to("total}")
  check(ask("definition").range.start, { line = 11, character = 10 }, "a local")

  go_to("room yard")
  local jump = vim.lsp.util.show_document or vim.lsp.util.jump_to_location
  jump(ask("definition"), "utf-16")
  contains(vim.fn.getline("."), "room")
  check(vim.bo.readonly, true, "a library file")
  open("main.zl")
  check(field(ask("documentSymbol"), "name"), { "weight", "doubled", "yard" }, "the outline")

  -- An included file is understood as a part of its story.
  open("parts/things.zl")
  go_to("weight")
  contains(ask("hover").contents.value, "In pounds.")
  check(#ask("references", { context = { includeDeclaration = true } }), 3, "references to a key")
  vim.lsp.util.apply_workspace_edit(ask("rename", { newName = "mass" }), "utf-16")
  contains(text(), ":mass")
  go_to("doubled")
  contains(select(2, ask("rename", { newName = "total" })).message, "clash")
  contains(select(2, ask("rename", { newName = "mass" })).message, "defined twice")
  contains(select(2, ask("rename", { newName = "a b" })).message, "not a name")
  vim.lsp.util.apply_workspace_edit(ask("rename", { newName = "twice" }), "utf-16")
  go_to("thing")
  contains(select(2, ask("rename", { newName = "item" })).message, "library")

  open("main.zl")
  contains(text(), "Déjà {twice total}")
  contains(text(), "(mass lamp)")

  -- Each of these leaves the file half typed.
  check(offers_after('(thing tin "tin" :ma')[":mass"], "property in main", "a key")
  check(offers_after("(before :ta")[":take"], "action", "an action")
  local offers = offers_after('(defn f [bag] (println "{b')
  check({ offers.lamp, offers.twice }, { "object in main", "function in main" }, "names in a string")
  check(offers_after("(defn f [bag] (count (children b").bag, "local", "a local")

  local line = '(defn f [] (println "𝄞é" twize))'
  vim.fn.append("$", line)
  eventually("a diagnostic", function()
    local first = vim.diagnostic.get(0)[1]
    return first and first.message:find("did you mean `twice`", 1, true)
  end)
  check(vim.diagnostic.get(0)[1].col, line:find("twize") - 1, "its column")
  vim.fn.setline("$", '(at-start (move! "lamp" yard))')
  eventually("an error of kind", function()
    local first = vim.diagnostic.get(0)[1]
    return first and first.message:find("object", 1, true)
  end)
  vim.cmd("$delete")
  eventually("no diagnostics", function() return #vim.diagnostic.get(0) == 0 end)

  vim.cmd("wall")
  local saved = io.open("parts/things.zl", "rb"):read("*a")
  contains(saved, '\239\187\191(thing lamp "lamp" :in yard :mass (comptime (+ 1 2))\r\n')

  local tidy = text()
  vim.cmd([[%s/^ *//]])
  vim.lsp.util.apply_text_edits(ask("formatting"), vim.api.nvim_get_current_buf(), "utf-16")
  check(text(), tidy, "formatting")
  vim.cmd("%s/^ *//")
  vim.cmd("silent normal gg=G")
  check(text(), tidy, "Neovim's own indentation")
end

local passed, reason = xpcall(test, debug.traceback)
io.stderr:write(passed and "passed\n" or reason)
vim.cmd(passed and "qall!" or "cquit")
