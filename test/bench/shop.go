package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
)

// stored returns the folder in which a system keeps the shop. Unless an earlier run has left it whole, fill makes it
// first. What fill leaves in facts is kept with it.
func (b *bench) stored(name string, facts any, fill func(dir string) error) (string, error) {
	dir := filepath.Join(b.data, fmt.Sprintf("%s-%d", name, b.rows))
	if record, err := os.ReadFile(dir + ".json"); err == nil {
		return dir, json.Unmarshal(record, facts)
	}
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)); err != nil {
		return "", err
	}
	log.Printf("loading %s", name)
	if err := fill(dir); err != nil {
		return "", fmt.Errorf("load %s: %w", name, err)
	}
	record, err := json.Marshal(facts)
	if err != nil {
		return "", err
	}
	return dir, os.WriteFile(dir+".json", record, 0o644)
}

// shop returns the data folder of a server that has taken every change, and has merged what it saw fit to.
func (b *bench) shop(ctx context.Context) (dir string, orders load, err error) {
	dir, err = b.stored("gamay", &orders, func(dir string) error {
		return b.withGamay(ctx, dir, threads, func(g *gamayServer) error {
			_, err := pushAll(ctx, g, "products", productsSchema, fmt.Sprintf(upsertTable, "products"), catalogue)
			if err != nil {
				return err
			}
			_, err = pushAll(ctx, g, "customers", customersSchema, fmt.Sprintf(upsertTable, "customers"), b.history.customerChanges())
			if err != nil {
				return err
			}
			return g.profiled(ctx, func() error {
				orders, err = pushAll(ctx, g, "orders", ordersSchema, ordersTable, b.history.changes())
				return errors.Join(err, g.settle(ctx, b.quiet))
			})
		})
	})
	return dir, orders, err
}

// withShop runs a server on the shop, once it has nothing left to do.
func (b *bench) withShop(ctx context.Context, use func(*gamayServer) error) error {
	dir, _, err := b.shop(ctx)
	if err != nil {
		return err
	}
	return b.withSettled(ctx, dir, threads, use)
}

func (b *bench) withSettled(ctx context.Context, dir string, cores int, use func(*gamayServer) error) error {
	return b.withGamay(ctx, dir, cores, func(g *gamayServer) error {
		if err := g.settle(ctx, b.quiet/6); err != nil {
			return err
		}
		return use(g)
	})
}

// finalRows returns a folder with the last state of each table, as tab-separated values.
func (b *bench) finalRows() (string, error) {
	dir := filepath.Join(b.scratch, "rows")
	if err := os.Mkdir(dir, 0o755); errors.Is(err, os.ErrExist) {
		return dir, nil
	}
	return dir, errors.Join(writeTSV(filepath.Join(dir, "orders.tsv"), b.history.final()),
		writeTSV(filepath.Join(dir, "customers.tsv"), b.history.finalCustomers()), writeTSV(filepath.Join(dir, "products.tsv"), catalogue))
}

func sqlText(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }
