-- ARGV[2] the uses of each code; ARGV[3…] codes.
-- A second run finds the codes, and leaves them as they are.

require_room()
for i = 3, #ARGV do
  if not read_invite(ARGV[i]) then
    write_invite(ARGV[i], ARGV[2] + 0, 0, 0)
  end
end
return 1
