-- The requests of one batch are sealed together: the entry's at `position`, and those so many entries after it.
ALTER TABLE kept_requests ADD COLUMN later integer[];
