-- Asks `lurelens serve` about each message. Goes in /etc/rspamd/plugins.d/; see docs/mail-servers.md.

local lua_mime = require "lua_mime"
local lua_util = require "lua_util"
local rspamd_http = require "rspamd_http"
local ucl = require "ucl"

local settings = lua_util.override_defaults(
  { url = "http://127.0.0.1:8025/v1/scan", timeout = 3 },
  rspamd_config:get_all_opt("lurelens") or {}
)

local symbols = {
  phishing = { name = "LURELENS_PHISHING", score = 6.0, description = "Phishing; the option is the lure" },
  suspicious = { name = "LURELENS_SUSPICIOUS", score = 2.0, description = "Suspicious; the option is the lure" },
  benign = { name = "LURELENS_BENIGN", score = 0.0, description = "Judged, and not flagged" },
  unreadable = { name = "LURELENS_FAIL", score = 0.0, description = "Not judged; the option is the cause" },
}

-- Options end up in logs and headers: one line, with no live link.
local function inert(text)
  return (text:gsub("%c", " "):gsub("://", "[:]//"):gsub("(%w)%.(%a)", "%1[.]%2"))
end

local function conclude(task, verdict, option)
  task:insert_result(symbols[verdict].name, 1.0, option and { inert(option) } or {})
end

local function check(task)
  local function on_answer(err, status, body)
    local parser = ucl.parser()
    local report = not err and status == 200 and parser:parse_string(tostring(body)) and parser:get_object()
    if type(report) ~= "table" or not symbols[report.verdict] then
      conclude(task, "unreadable", err or ("HTTP status " .. tostring(status)))
    elseif report.verdict == "unreadable" then
      conclude(task, "unreadable", report.error)
    else
      local reason = report.verdict ~= "benign" and (report.evidence[1] or report.findings[1])
      conclude(task, report.verdict, reason and (reason.text or reason.detail))
    end
  end

  local is_sent = rspamd_http.request({
    task = task,
    url = settings.url,
    body = task:get_content(),
    mime_type = "message/rfc822",
    headers = { Authorization = settings.token and ("Bearer " .. settings.token) },
    timeout = settings.timeout,
    callback = on_answer,
  })
  if not is_sent then
    conclude(task, "unreadable", "the request could not be sent")
  end
end

-- Runs whatever became of the check, so that a sender's own X-Lurelens-* headers never get through.
local function stamp(task)
  local remove, verdict = {}, "unreadable"
  task:headers_foreach(function(name)
    if name:lower():find("^x%-lurelens") then remove[name] = 0 end
  end, { full = false })
  for name, symbol in pairs(symbols) do
    if task:has_symbol(symbol.name) then verdict = name end
  end
  lua_mime.modify_headers(task, { remove = remove, add = { ["X-Lurelens-Verdict"] = { value = verdict, order = 0 } } })
end

local parent = rspamd_config:register_symbol({ name = "LURELENS_CHECK", type = "callback", callback = check })
for _, symbol in pairs(symbols) do
  rspamd_config:register_symbol(lua_util.override_defaults(symbol, { type = "virtual", parent = parent, group = "lurelens" }))
end
rspamd_config:register_symbol({
  name = "LURELENS_HEADERS", type = "idempotent", callback = stamp, flags = "empty,ignore_passthrough",
})
