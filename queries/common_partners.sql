-- The interaction partners of both $a and $b, first those that say most: well supported, and with few other partners.
SELECT symbol FROM gene_neighborhood n JOIN gene g ON g.gene_key = n.item
WHERE kind = 'partners' AND n.gene_key IN ($a, $b) AND item NOT IN ($a, $b)
GROUP BY item, symbol HAVING count(*) = 2 ORDER BY product(value) DESC, symbol;
