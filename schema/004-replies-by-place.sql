-- Keys are scattered, so an index by key costs a commit one page for each reply in it. The daemon
-- keeps in memory where each key of a loaded learner is, and this index, which grows only at its
-- end, leads to that place and lists the keys. Learner 0 is never loaded, so it keeps the other kind.
DROP INDEX replies_by_key;
DROP INDEX replies_order;
CREATE INDEX replies_order ON replies (learner, position, key);
CREATE UNIQUE INDEX lasting_replies ON replies (key) WHERE learner = 0;
