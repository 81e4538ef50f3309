package shop

import "example.com/widget"

func pay() {
	ctx, span := tracer.Start(ctx, "shop.pay")
	request, _ := http.NewRequestWithContext(ctx, "GET", "https://stock.shop.example", nil)
	propagator.Inject(ctx, carrier)
}
