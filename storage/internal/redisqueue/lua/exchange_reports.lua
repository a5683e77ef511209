-- ARGV[2] a node; ARGV[3] its report, or ''.
-- Reply: the fresh reports of the other nodes.
-- A second run stores the same report again.

require_room()
local others, stored = {}, call('HGETALL', REPORTS)
for i = 1, #stored, 2 do
  local made_at, report_at = struct.unpack('>I6', stored[i + 1])
  if math.abs(now - made_at) > $REPORT_LIFE then
    call('HDEL', REPORTS, stored[i])
  elseif stored[i] ~= ARGV[2] then
    table.insert(others, string.sub(stored[i + 1], report_at))
  end
end
if ARGV[3] ~= '' then
  call('HSET', REPORTS, ARGV[2], struct.pack('>I6', now) .. ARGV[3])
end
return others
