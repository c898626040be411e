/* Allocates an image as a list of tiles. If one cannot be had, it gives up on the whole list. */
#include "squares.cuh"

enum form {
    CORRECT,
    LEAK,      /* of the earlier tiles, so nothing shows when the first one fails */
    LAST_LEAK, /* the last tile has a border and a path of its own, which forgets the others */
};

static const int TILES = 40;
static const size_t TILE = 2 * MIB;

static void free_tiles(uint32_t **tiles, int count)
{
    while (count)
        cudaFree(tiles[--count]);
}

static cudaError_t allocate_tiles(uint32_t **tiles, enum form form)
{
    for (int i = 0; i < TILES; i++) {
        bool is_last = i == TILES - 1;
        size_t size = is_last ? 2 * TILE : TILE;
        cudaError_t status = cudaMalloc(&tiles[i], size); // reported: leak last-leak

        if (status == cudaSuccess)
            continue;
        if (form == CORRECT || (form == LAST_LEAK && !is_last))
            free_tiles(tiles, i);
        return status;
    }
    return cudaSuccess;
}

int main(int argc, char **argv)
{
    enum form form = (enum form)choose_form(argc, argv, "correct leak last-leak");
    uint32_t *tiles[TILES];

    if (!succeeded(allocate_tiles(tiles, form)))
        return 1;

    bool ok = compute_squares(tiles[0]) && compute_squares(tiles[TILES - 1]);
    free_tiles(tiles, TILES);
    return finish(ok);
}
