-- ARGV[2…] two for each poll: token, '1' if it is hidden.
-- Reply: see new_reply.
-- A second run is another poll.

require_room()
local tickets = {}
for i = 2, #ARGV, 2 do
  local t, hidden = find(ARGV[i]), ARGV[i + 1] == '1'
  if t then
    attend(t, hidden)
    if not hidden then
      claim(t)
    end
  end
  tickets[i / 2] = t or false
end

-- Positions come last, so that they include whoever this batch brought back.
local reply = new_reply()
for _, t in ipairs(tickets) do
  answer(reply, t and $FOUND or $MISSING, t, t and position(t))
end
return finish(reply)
