-- Asks `lurelens serve` about each message. Goes in /etc/rspamd/plugins.d/; see docs/mail-servers.md.

local lua_mime = require "lua_mime"
local lua_util = require "lua_util"
local rspamd_http = require "rspamd_http"
local ucl = require "ucl"

local settings = lua_util.override_defaults(
  { url = "http://127.0.0.1:8025/v1/scan", timeout = 3, authentication = true },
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

-- The first of these symbols that rspamd has given, as a result of RFC 8601; then that symbol's first option.
local function result(task, choices)
  for _, choice in ipairs(choices) do
    local symbol = task:get_symbol(choice[1])
    if symbol then return choice[2], (symbol[1].options or {})[1] end
  end
  return "none"
end

local spf_results = {
  { "R_SPF_FAIL", "fail" }, { "R_SPF_SOFTFAIL", "softfail" }, { "R_SPF_ALLOW", "pass" },
  { "R_SPF_NEUTRAL", "neutral" }, { "R_SPF_DNSFAIL", "temperror" }, { "R_SPF_PERMFAIL", "permerror" },
}
local dkim_results = {
  { "R_DKIM_ALLOW", "pass" }, { "R_DKIM_REJECT", "fail" },
  { "R_DKIM_TEMPFAIL", "temperror" }, { "R_DKIM_PERMFAIL", "permerror" },
}
local dmarc_results = {
  { "DMARC_POLICY_REJECT", "fail (p=reject)" }, { "DMARC_POLICY_QUARANTINE", "fail (p=quarantine)" },
  { "DMARC_POLICY_SOFTFAIL", "fail (p=none)" }, { "DMARC_POLICY_ALLOW", "pass" },
  { "DMARC_DNSFAIL", "temperror" }, { "DMARC_BAD_POLICY", "permerror" },
}

-- Of the sender's text, only the domain that DMARC checked goes in, and only if it is nothing but a domain.
local function authentication(task)
  local dmarc, option = result(task, dmarc_results)
  local ip = task:get_from_ip()
  -- rspamd does not check mail from our own users and relays. A relay may have left its results in the mail.
  local is_from_inside = task:get_user() or (ip and ip:is_valid() and ip:is_local())
  if not settings.authentication or (is_from_inside and not option) then return nil end
  local domain = option and option:match("^[%w.-]+$") or "invalid"
  return string.format("rspamd; spf=%s; dkim=%s; dmarc=%s%s", (result(task, spf_results)), (result(task, dkim_results)),
    dmarc, dmarc == "pass" and " header.from=" .. domain or "")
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
    headers = {
      Authorization = settings.token and ("Bearer " .. settings.token),
      ["Lurelens-Authentication"] = authentication(task),
    },
    timeout = settings.timeout,
    callback = on_answer,
  })
  if not is_sent then
    conclude(task, "unreadable", "the request could not be sent")
  end
end

local function verdict_of(task)
  for verdict, symbol in pairs(symbols) do
    if task:has_symbol(symbol.name) then return verdict end
  end
end

-- The check waits for DMARC. A sender whose DNS is slow enough to use up the scan's time must not escape it.
local function check_late(task)
  if not verdict_of(task) then check(task) end
end

-- Runs whatever became of the check, so that a sender's own X-Lurelens-* headers never get through.
local function stamp(task)
  local remove, verdict = {}, verdict_of(task) or "unreadable"
  task:headers_foreach(function(name)
    if name:lower():find("^x%-lurelens") then remove[name] = 0 end
  end, { full = false })
  lua_mime.modify_headers(task, { remove = remove, add = { ["X-Lurelens-Verdict"] = { value = verdict, order = 0 } } })
end

local parent = rspamd_config:register_symbol({ name = "LURELENS_CHECK", type = "callback", callback = check })
for _, symbol in pairs(symbols) do
  rspamd_config:register_symbol(lua_util.override_defaults(symbol, { type = "virtual", parent = parent, group = "lurelens" }))
end
if settings.authentication then
  for _, before in ipairs({ "SPF_CHECK", "DKIM_CHECK", "DMARC_CHECK" }) do
    rspamd_config:register_dependency("LURELENS_CHECK", before)
  end
  rspamd_config:register_symbol({ name = "LURELENS_LATE", type = "postfilter", callback = check_late })
end
rspamd_config:register_symbol({
  name = "LURELENS_HEADERS", type = "idempotent", callback = stamp, flags = "empty,ignore_passthrough",
})
