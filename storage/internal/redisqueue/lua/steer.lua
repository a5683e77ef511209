-- ARGV[2] the version of the settings; ARGV[3] the notes to replace; ARGV[4…6] the new notes, rate and reason; ARGV[7]
-- the new credit cap.
-- Reply: 1, or 0 if the settings or the notes are others.
-- A second run finds its own notes, and stops.

require_room()
local notes = call('HGET', ROOM, 'steering_notes')
if notes == ARGV[4] then
  return 1
elseif notes ~= ARGV[3] or room.version ~= ARGV[2] then
  return 0
end

-- Time so far has earned the old rate.
store_credit(min(credit_now(), ARGV[7] + 0))
call('HSET', ROOM, 'steering_notes', ARGV[4], 'steering_rate', ARGV[5], 'steering_reason', ARGV[6], 'credit_cap', ARGV[7],
  'rate', room.rate == 0 and '0' or ARGV[5])
return 1
