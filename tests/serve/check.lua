-- For wrk: each answer must come wholly from the one version that it names.
wrk.method = "POST"
wrk.body = '{"instances": [1, 2]}'

local threads = {}
wrong, seen = 0, {}

function setup(thread) table.insert(threads, thread) end

function response(status, headers, body)
  local v = tonumber(headers["Model-Version"]) or 0
  local row = '{"deep": %d.0, "shallow": %d.0}'
  local expected = '{"predictions": [' .. row:format(v, v) .. ", " .. row:format(2 * v, 2 * v) .. "]}"
  if status == 200 and body == expected then seen[tostring(v)] = 1 else wrong = wrong + 1 end
end

function done(summary)
  local e = summary.errors
  local versions, count, wrong = {}, 0, 0
  for _, thread in ipairs(threads) do
    wrong = wrong + thread:get("wrong")
    for v in pairs(thread:get("seen")) do versions[v] = true end
  end
  for _ in pairs(versions) do count = count + 1 end
  print(("failed: %d; wrong: %d; versions: %d;"):format(
    e.connect + e.read + e.write + e.status + e.timeout, wrong, count))
end
