-- Under any weaker level, a consistent snapshot is silently not one.
SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ
