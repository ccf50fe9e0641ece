-- For load.py. Each client has one connection, so it knows whose reply it must get.
local ffi = require("ffi")
ffi.cdef("typedef struct { long seconds, nanoseconds; } moment; int clock_gettime(int, moment *);")

local MONOTONIC, moment = 1, ffi.new("moment")
local clients = {}

local function now()
  ffi.C.clock_gettime(MONOTONIC, moment)
  return tonumber(moment.seconds) + tonumber(moment.nanoseconds) / 1e9
end

function setup(thread)
  table.insert(clients, thread)
  thread:set("client", #clients)
end

function init(arguments)
  round, pause, asked, log = arguments[1], tonumber(arguments[2]), 0, {}
  math.randomseed(client)
end

function delay()
  return was_refused and 1000 * pause * (0.5 + math.random()) or 0
end

function request()
  asked = asked + 1
  number = string.format("%s%03d%d", round, client, asked)
  local body = '{"question": "Has it shipped?", "history": [{"role": "user", "content": "I asked about order %s."}]}'
  sent = now()
  return wrk.format("POST", "/v1/expand", { ["X-Request-ID"] = number }, string.format(body, number))
end

function response(status, headers, body)
  local kind = status == 200 and body:match('"status":"(%a+)"') or tostring(status)
  local named = (body:match('"rewritten":"(.-)"') or ""):match("%d+")
  local id = headers["x-request-id"] or headers["X-Request-ID"]
  -- Ray's proxy sheds load without the header.
  if (id ~= number and (id or status == 200)) or (named and named ~= number) then
    kind = "crossed"
  end
  was_refused = status ~= 200
  table.insert(log, string.format("%s %f", named and kind ~= "crossed" and "own" or kind, now() - sent))
end

function done(summary)
  for _, thread in ipairs(clients) do
    for _, line in ipairs(thread:get("log")) do
      print("reply " .. line)
    end
  end
  local errors = summary.errors
  print("broken " .. errors.connect + errors.read + errors.write + errors.timeout)
end
