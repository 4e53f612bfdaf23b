SELECT id, digest FROM closing ORDER BY id DESC LIMIT 1;
