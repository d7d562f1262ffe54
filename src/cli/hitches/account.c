/* Two lists, each with a hash table. */
#include "account.h"

struct spent *account_add_spent(struct account *account, uint32_t actor, uint32_t path) {
    need(ARRAY_PUSH(account->spent, ((struct spent){.actor = actor, .path = path})) &&
         map_add(&account->spent_by_key, (uint64_t)actor << 32 | path,
                 (uint32_t)account->spent.count));
    return &account->spent.items[account->spent.count - 1];
}

static uint64_t key_of(const struct sign *sign) {
    return (uint64_t)sign->kind << 60 | (uint64_t)sign->path << 32 | sign->name;
}

const struct sign *account_find_sign(const struct account *account, const struct sign *like) {
    const uint32_t found = map_get(&account->sign_by_key, key_of(like));
    return found ? &account->signs.items[found - 1] : NULL;
}

struct sign *account_sign(struct account *account, enum sign_kind kind, uint32_t name,
                          uint32_t path) {
    const struct sign fresh = {.kind = kind, .name = name, .path = path};
    const uint32_t found = map_get(&account->sign_by_key, key_of(&fresh));
    if (!found)
        need(ARRAY_PUSH(account->signs, fresh) &&
             map_add(&account->sign_by_key, key_of(&fresh), (uint32_t)account->signs.count));
    return &account->signs.items[found ? found - 1 : account->signs.count - 1];
}

void account_free(struct account *account) {
    for (size_t i = 0; i < account->signs.count; i++)
        free(account->signs.items[i].text);
    free(account->spent.items);
    free(account->signs.items);
    free(account->spent_by_key.slots);
    free(account->sign_by_key.slots);
    *account = (struct account){0};
}
