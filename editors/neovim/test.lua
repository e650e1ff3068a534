-- Drives `prewgsl lsp` with a real Neovim, under the set-up that docs/editors.md gives. `make editors` runs it.
local page = table.concat(vim.fn.readfile("docs/editors.md"), "\n")
assert(load(assert(page:match("```lua\n(.-)```"))))()
vim.cmd("filetype on")
-- Neovim would hold back an edit of another buffer for a while, and a request could overtake it.
vim.lsp.config("prewgsl", { flags = { debounce_text_changes = 0 } })

local dir = vim.fn.tempname()
vim.fn.mkdir(dir .. "/.git", "p")
for name, lines in pairs({
  ["common.wgsl"] = { "// Doubles a number.", "fn twice(x: T) -> T { return x + x; }" },
  ["main.wgsl"] = {
    "//#variant T f32 u32",
    "//#variant sign (plus) minus -> MINUS",
    '#include "common.wgsl"',
    "struct Pair { left: T, right: T }",
    "fn f(p: Pair) -> T {",
    "#ifdef MINUS",
    "    return twice(p.right);",
    "#else",
    "    return /* é🙂 */ twice(p.left);",
    "#endif",
    "}",
  },
  ["lib.wesl"] = { "fn one() -> f32 { return 1.0; }" },
  ["app.wesl"] = { "import package::lib::one;", "fn two() -> f32 { return one() + missing; }" },
}) do
  vim.fn.writefile(lines, dir .. "/" .. name)
end

---@param what string
---@param test fun(): any
local function await(what, test)
  assert(vim.wait(60000, test, 5), "gave up waiting for " .. what .. ": " .. vim.inspect(vim.diagnostic.get()))
end

local function line(number) return vim.fn.getline(number) end

local function cursor(number, text) vim.api.nvim_win_set_cursor(0, { number, assert(line(number):find(text, 1, true)) - 1 }) end

local function diagnostic(severity) return vim.diagnostic.get(0, { severity = severity })[1] or {} end

local function ask(method)
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  local answer = assert(client:request_sync(method, vim.lsp.util.make_position_params(0, client.offset_encoding), 60000, vim.fn.bufnr()))
  return assert(answer.result, vim.inspect(answer))
end

local function act(title)
  vim.lsp.buf.code_action({ apply = true, filter = function(action) return vim.startswith(action.title, title) end })
end

vim.cmd.edit(dir .. "/main.wgsl")
await("the dead branch", function() return diagnostic("HINT").lnum == 6 and diagnostic("HINT")._tags.unnecessary end)

vim.fn.setline(9, "    return /* é🙂 */ -twice(p.left);")
await("an error in another variant", function() return diagnostic("ERROR").lnum == 8 end)
local found = diagnostic("ERROR")
assert(line(9):sub(found.col + 1, found.end_col) == "-twice(p.left)", vim.inspect(found))
assert(found.message:find("T=u32 sign=plus", 1, true), found.message)
vim.fn.setline(9, "    return /* é🙂 */   twice(p.left);")
await("the error to go", function() return diagnostic("ERROR").lnum == nil end)

vim.lsp.buf.format({ timeout_ms = 60000 })
assert(line(9) == "    return /* é🙂 */ twice(p.left);", line(9))

cursor(9, "twice")
assert(ask("textDocument/hover").contents.value:find("// Doubles a number.\nfn twice(x: f32) -> f32", 1, true))
cursor(9, "left")
assert(ask("textDocument/completion").items[2].label == "right")
assert(ask("textDocument/signatureHelp").signatures[1].label == "twice(x: f32) -> f32")

act("Switch to sign=minus")
await("the other branch to be dead", function() return diagnostic("HINT").lnum == 8 end)

cursor(9, "twice")
vim.lsp.buf.rename("doubled")
await("the rename", function() return line(7) == "    return doubled(p.right);" and line(9):find("🙂 */ doubled(", 1, true) end)
vim.cmd("silent wall")
vim.lsp.buf.definition()
await("the jump", function() return line(".") == "fn doubled(x: T) -> T { return x + x; }" end)

await("the include to attach", function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end)
act("Show the expansion")
await("the expansion", function() return line(2) == "fn doubled(x: f32) -> f32 { return x + x; }" end)

vim.cmd.edit(dir .. "/app.wesl")
await("an error in WESL", function() return diagnostic("ERROR").lnum == 1 end)
cursor(2, "one")
assert(vim.endswith(ask("textDocument/definition")[1].uri, "/lib.wesl"))

print("Neovim drove the server through every step.")
